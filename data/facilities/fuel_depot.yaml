description: A depot that serves ten filling stations, and whose supply stops after a week.
priorities: [supplies, users]
termination: [{condition: time, value: 21, unit: day}]   # days, assumed
agents:
  fuel_depot:
  fuel_supply:
    thresholds: {strike: {path: age, limit: ">", value: 168}}   # h, assumed
  filling_station:
    amount: 10                          # stations, assumed
    storage: {diesel: 100000}           # litres in all, derived: ten full tanks
