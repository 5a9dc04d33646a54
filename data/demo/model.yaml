# The contiguous United States: freeways, railways, ports, 200 places and 71 industries.
# NOTICE.md says which parts are data, which are fitted and which are assumptions.
#
# To make this your own, point the paths at your files and run `graphsim validate model.yaml`.
# Paths are relative to this file.

notice: >-                            # every report shows this
  This is graphsim's demo, and no finding about the United States. The network and the industries come from statistics,
  but who buys from whom is drawn at random, there are no pipelines or rivers, and its storm and floods are invented.

seed: 0                               # decides who buys from whom

transport:
  layers:                             # shapefile, GeoPackage, GeoJSON, OpenStreetMap and others
    - path: freeways.shp
      mode: road
      columns: {id: id, name: name, km: km}   # our name: the file's. Also speed_kmh, oneway, surface, capacity
    - path: railways.shp
      mode: rail
      columns: {id: id, name: name, km: km}
    - path: sea_lanes.shp             # without a km column, lengths are measured
      mode: sea
      columns: {id: id, name: name}
    - path: ports.shp                 # goods change mode only along transfers; these serve shipping along the coast
      mode: transfer
      columns: {id: id, name: name, fee: fee}
    - path: terminals.shp             # and these join road and rail
      mode: transfer
      columns: {id: id, name: name}
  minor_roads: {extra_km: 30}         # these are main roads alone, so any one that is closed has a slow way round

economy:
  money_unit: 1000000                 # the table is in millions of USD a year, and so are the results
  io_table: {path: io_table.csv, format: mrio, home: USA}   # also table, oecd, wiod, supply_use
  sectors: {path: sectors.csv}        # each sector's type, value per ton, class of cargo and mean haul
  places: {path: places.csv}          # a column named after a sector spreads its output; population spreads the rest
  countries: {path: countries.csv}    # where each trading partner lies
  gateways: {path: gateways.csv, within_km: 150}   # ports and border posts, with their shares of trade
  off_network: longest_hauls          # pipelines and barges, which this network lacks, take the oil that goes furthest

routing:
  mode_factors: {transfer: 4, rail: 1.1}            # on freight costs; `graphsim calibrate` fitted those of rail
  cargo:
    container: {modes: [road, rail], mode_factors: {rail: 1.39}}   # at home; trade still sails
