# A hurricane makes landfall at Houston. The storm is invented, and so is all of its damage.
#
# Select with `where` (values of any column), `near` (a circle) or `within` (polygons, such as flood.geojson).

step: week                            # day, week, month, quarter or year
steps: 104                            # at most; the run stops once the economy has settled
tolerance: 0.001                      # settled: no firm changes by more than this share a step

behaviour:
  stock_days:                         # days of use that firms hold of an input, by its sector or type
    default: 30
    service: 90
    "211": 21                         # crude oil and gas
    "324": 18                         # fuels
    "325": 14                         # chemicals

disruptions:
  - name: Invented storm floods Houston
    type: edges
    where: {mode: [road, rail]}
    near: {lon: -95.3, lat: 29.7, km: 40}
    start: 1                          # step 0 is the baseline
    duration: 1                       # closed, unless `speed`, `cost` or `capacity` is given

  - name: Port of Houston closed
    type: gateways                    # its trade diverts to the other ports
    where: {name: Port of Houston}
    start: 1
    duration: 3

  - name: Refineries and chemical plants halted
    type: firms
    where: {sector: ["324", "325"]}
    near: {lon: -95.3, lat: 29.7, km: 80}
    capacity: 0                       # share of capacity left
    start: 1
    duration: 4                       # long enough for some buyers' stocks to run out
    recovery: linear                  # then they restart over two weeks
    recovery_steps: 2
