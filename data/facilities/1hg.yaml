description: One person in a closed habitat with a greenhouse, through two harvests of lettuce.
priorities: [supplies, inhabitants, lamps, plants, life_support]
termination:
  - {condition: time, value: 60, unit: day}   # days, assumed
  - {condition: death, agent: human}
agents:
  human:
  cabin:
  water_tank:
  pantry:
  waste_tank:
  battery:
  solar_array: {amount: 2}              # arrays, assumed: one more for the lamps
  co2_scrubber:
  electrolyser:
  dehumidifier:
  water_recycler:
  grow_lamp: {amount: 20}               # m2, assumed
  lettuce_bed:
    amount: 20                          # m2, assumed
    storage: {biomass: 0.04}            # kg in all, assumed: seedlings of 2 g a square metre
