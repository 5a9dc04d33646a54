description: A warehouse that keeps 2,000 people, and gets no deliveries.
termination: [{condition: time, value: 21, unit: day}]   # days, assumed
agents:
  relief_warehouse:
  sheltered_people: {amount: 2000}      # people, assumed
