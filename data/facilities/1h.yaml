description: One person in a closed habitat, with solar power and machines that renew air and water.
priorities: [supplies, inhabitants, life_support]
termination:
  - {condition: time, value: 10, unit: day}   # days, assumed
  - {condition: death, agent: human}
agents:
  human:
  cabin:
  water_tank:
  pantry:
  waste_tank:
  battery:
  solar_array:
  co2_scrubber:
  electrolyser:
  dehumidifier:
  water_recycler:
