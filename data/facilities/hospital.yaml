description: A hospital whose public power fails after a day. Its generator has fuel for two more.
priorities: [supplies, backups, users]
termination: [{condition: time, value: 7, unit: day}]   # days, assumed
agents:
  hospital:
  switchboard:
  diesel_generator:
  oxygen_depot:
  oxygen_delivery:
  power_grid:
    thresholds: {outage: {path: age, limit: ">", value: 24}}   # h, assumed
