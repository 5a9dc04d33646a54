# Agents and currencies that any configuration can use by name.
#
# The figures are round planning values that show how such a facility is written. None was measured at a real one, so
# replace them before you plan with them. Each has its unit and its basis beside it: `assumed`, or `derived` from others.
# Flows are per hour and individual.

currencies:
  oxygen: {unit: kg, description: "Medical oxygen, carried as a liquid", cargo: liquid_bulk}
  diesel: {unit: litre, tons_per_unit: 0.00084, cargo: liquid_bulk}   # t/litre, assumed density
  electricity: {unit: kWh, tons_per_unit: 0}   # t/kWh, assumed to go by wire, off the transport network
  water: {unit: kg, description: Drinking water}
  wastewater: {unit: kg}
  solid_waste: {unit: kg}
  rice: {unit: kg, category: food}
  beans: {unit: kg, category: food}
  rations: {unit: kg, category: food, description: Dry mass}
  lettuce: {unit: kg, category: food, description: Dry mass}
  biomass: {unit: kg, description: Dry mass of a growing crop}
  o2: {unit: kg, category: air}
  co2: {unit: kg, category: air}
  n2: {unit: kg, category: air}
  vapour: {unit: kg, category: air}
  h2: {unit: kg}
  par: {unit: mol, description: Photosynthetically active light, tons_per_unit: 0}   # t/mol, assumed weightless

agents:
  # ---- A hospital ----
  hospital:
    description: A hospital of 100 beds with an oxygen tank.
    agent_class: users
    capacity: {oxygen: 1200}            # kg, assumed: 60 hours of use
    storage: {oxygen: 1200}             # kg, assumed full
    flows:
      in:
        oxygen:
          value: 20                     # kg/h, derived: 25 patients x 10 litres a minute x 1.33 g a litre
          connections: [self]
          deprive: {value: 2}           # h, assumed: cylinders on the wards
        electricity:
          value: 150                    # kWh/h, assumed: 1.5 kW a bed
          connections: [switchboard]
          deprive: {value: 4}           # h, assumed: batteries in vital equipment

  switchboard:
    description: Holds the power of one hour between those who make and use it. Raise its capacity for longer steps.
    agent_class: stores
    capacity: {electricity: 150}        # kWh, derived: the hospital's use in an hour

  power_grid:
    description: The public supply.
    agent_class: supplies
    flows:
      out:
        electricity: {value: 150, connections: [switchboard]}   # kWh/h, derived: the hospital's use

  diesel_generator:
    description: Runs in any step in which nothing else has fed the switchboard.
    agent_class: backups
    capacity: {diesel: 2160}            # litres, assumed: 48 hours of use
    storage: {diesel: 2160}             # litres, assumed full
    flows:
      in:
        diesel:
          value: 45                     # litres/h, assumed: 0.3 litres a kWh
          connections: [self]
          criteria: {out_electricity: {limit: "=", value: 0}}   # kWh, assumed: nothing from the grid
      out:
        electricity: {value: 150, connections: [switchboard], requires: [diesel]}   # kWh/h, derived: the hospital's use

  oxygen_depot:
    description: A gas company's tank, with a plant that keeps it full.
    agent_class: supplies
    capacity: {oxygen: 50000}           # kg, assumed
    storage: {oxygen: 50000}            # kg, assumed full
    flows:
      out:
        oxygen: {value: 200, connections: [self]}   # kg/h, assumed; what finds no room is vented

  oxygen_delivery:
    description: Refills the hospital's tank.
    agent_class: supplies
    flows:
      in:
        oxygen:
          value: 200                    # kg/h, assumed
          connections: [oxygen_depot]
          criteria: {out_oxygen: {limit: "<=", value: 1000}}   # kg, derived: the tank less an hour's delivery
      out:
        oxygen: {value: 200, connections: [hospital], requires: [oxygen]}   # kg/h, derived: all that was loaded

  # ---- A fuel depot ----
  fuel_depot:
    description: A regional tank farm.
    agent_class: stores
    capacity: {diesel: 500000}          # litres, assumed
    storage: {diesel: 300000}           # litres, assumed: 60% full

  fuel_supply:
    description: Tankers from a refinery, which come by day while the depot has room.
    agent_class: supplies
    flows:
      out:
        diesel:
          value: 2500                   # litres/h on average, assumed: two tankers of 30,000 litres a day
          connections: [fuel_depot]
          criteria: {out_diesel: {limit: "<", value: 450000}}   # litres, assumed: 90% full
          growth: {daily: {type: switch}}

  filling_station:
    description: Sells from the depot by day, and from its own tank when the depot cannot deliver.
    agent_class: users
    capacity: {diesel: 10000}           # litres, assumed
    storage: {diesel: 10000}            # litres, assumed full
    flows:
      in:
        diesel:
          value: 200                    # litres/h on average, assumed
          connections: [fuel_depot, self]
          growth: {daily: {type: clipped, std: 0.4}}   # share of a day, assumed: busy from morning to evening

  # ---- A relief warehouse ----
  relief_warehouse:
    description: Food and bottled water.
    agent_class: stores
    capacity: {rice: 40000, beans: 10000, water: 200000}   # kg, assumed
    storage: {rice: 24000, beans: 6000, water: 120000}     # kg, assumed: 60% full

  sheltered_people:
    description: People who depend on the warehouse. Set `amount` to their number.
    agent_class: users
    flows:
      in:
        water:
          value: 0.125                  # kg/h, assumed: 3 litres a day, for drinking alone
          connections: [relief_warehouse]
          deprive: {value: 3, unit: day}    # days, assumed
        food:
          value: 0.025                  # kg/h, derived: 2,100 kcal a day at 3,500 kcal a kg, both assumed
          connections: [relief_warehouse]
          deprive: {value: 21, unit: day}   # days, assumed

  # ---- A closed habitat. The masses that each agent takes and gives are equal ----
  human:
    description: An adult doing light work.
    agent_class: inhabitants
    thresholds:
      co2: {path: out_co2_ratio, limit: ">", value: 0.06}   # share of air by mass, assumed: 4% by volume
      o2: {path: in_o2_ratio, limit: "<", value: 0.11}      # share of air by mass, assumed: 10% by volume
    flows:
      in:
        o2: {value: 0.035, connections: [cabin], deprive: {value: 0}}   # kg/h, assumed: 0.84 kg a day, with no reserve
        water: {value: 0.125, connections: [water_tank], deprive: {value: 72}}   # kg/h and h, assumed: 3 kg a day
        food: {value: 0.026, connections: [pantry], deprive: {value: 504}}       # kg/h and h, assumed: 0.62 kg a day, dry
      out:
        co2: {value: 0.042, connections: [cabin], requires: [o2]}   # kg/h, derived: 0.87 mol for each mol of O2, assumed
        vapour: {value: 0.075, connections: [cabin], requires: [water]}            # kg/h, assumed: breath and sweat
        solid_waste: {value: 0.005, connections: [waste_tank], requires: [food]}   # kg/h, assumed
        wastewater: {value: 0.064, connections: [waste_tank], requires: [water]}   # kg/h, derived: the rest of the intake

  cabin:
    description: 100 cubic metres of air.
    agent_class: stores
    capacity: {n2: 120, o2: 120, co2: 120, vapour: 120}   # kg, derived: 100 m3 at 1.2 kg/m3
    storage: {n2: 91.2, o2: 27.6, co2: 0.2, vapour: 1}    # kg, assumed: air as on Earth, with 1,100 ppm of CO2

  water_tank:
    agent_class: stores
    capacity: {water: 200}              # kg, assumed
    storage: {water: 150}               # kg, assumed

  pantry:
    agent_class: stores
    capacity: {rations: 100, lettuce: 20}   # kg, assumed
    storage: {rations: 60}              # kg, assumed: three months for one

  waste_tank:
    agent_class: stores
    capacity: {wastewater: 100, solid_waste: 200, co2: 200, h2: 20}   # kg, assumed

  battery:
    agent_class: stores
    capacity: {electricity: 60}         # kWh, assumed
    storage: {electricity: 60}          # kWh, assumed full

  solar_array:
    agent_class: supplies
    flows:
      out:
        electricity:
          value: 1.5                    # kWh/h on average, assumed: 45 m2 x 4 kWh of sun a day x 20%
          connections: [battery]
          growth: {daily: {type: clipped}}

  co2_scrubber:
    agent_class: life_support
    flows:
      in:
        electricity:
          value: 0.4                    # kWh/h, assumed
          connections: [battery]
          criteria: {in_co2_ratio: {limit: ">", value: 0.003}}   # share of air by mass, assumed: 2,000 ppm
        co2: {value: 0.09, connections: [cabin], requires: [electricity]}   # kg/h, assumed: enough for two people
      out:
        co2: {value: 0.09, connections: [waste_tank], requires: [electricity, co2]}   # kg/h, derived: all that it took

  electrolyser:
    agent_class: life_support
    flows:
      in:
        electricity:
          value: 0.55                   # kWh/h, assumed: 55 kWh a kg of hydrogen
          connections: [battery]
          criteria: {out_o2_ratio: {limit: "<", value: 0.225}}   # share of air by mass, assumed: 20% by volume
        water: {value: 0.09, connections: [water_tank], requires: [electricity]}   # kg/h, assumed: enough for two people
      out:
        o2: {value: 0.08, connections: [cabin], requires: [electricity, water]}        # kg/h, derived: 16/18 of the water
        h2: {value: 0.01, connections: [waste_tank], requires: [electricity, water]}   # kg/h, derived: 2/18 of the water

  dehumidifier:
    agent_class: life_support
    flows:
      in:
        electricity:
          value: 0.15                   # kWh/h, assumed: 0.5 kWh a kg
          connections: [battery]
          criteria: {in_vapour_ratio: {limit: ">", value: 0.01}}   # share of air by mass, assumed: 60% humidity at 22 C
        vapour: {value: 0.3, connections: [cabin], requires: [electricity]}   # kg/h, assumed
      out:
        wastewater: {value: 0.3, connections: [waste_tank], requires: [electricity, vapour]}   # kg/h, derived: all of it

  water_recycler:
    agent_class: life_support
    flows:
      in:
        electricity:
          value: 0.3                    # kWh/h, assumed
          connections: [battery]
          criteria: {in_wastewater: {limit: ">=", value: 2, buffer: 2}}   # kg and h, assumed: a batch, and time to warm up
        wastewater: {value: 1, connections: [waste_tank], requires: [electricity]}   # kg/h, assumed
      out:
        water: {value: 0.95, connections: [water_tank], requires: [electricity, wastewater]}   # kg/h, assumed: 95% recovered
        solid_waste: {value: 0.05, connections: [waste_tank], requires: [electricity, wastewater]}   # kg/h, derived: the rest

  # ---- A greenhouse. One individual is a square metre ----
  grow_lamp:
    description: Holds the light of one hour. Raise its capacity for longer steps.
    agent_class: lamps
    capacity: {par: 1}                  # mol, derived: an hour's light
    flows:
      in:
        electricity:
          value: 0.11                   # kWh/h, assumed: 2.5 micromol a joule
          connections: [battery]
          growth: {daily: {type: switch, duration: 0.7, normalize: false}}   # share of a day, assumed: 17 hours
      out:
        par: {value: 1, connections: [self], requires: [electricity]}   # mol/h, assumed: 280 micromol a second

  lettuce_bed:
    description: Grows in proportion to its biomass, as CO2 + H2O -> CH2O + O2, and slows as it closes over.
    agent_class: plants
    capacity: {biomass: 1}              # kg, assumed: well above a full crop
    properties:
      lifetime: {value: 30, unit: day, source: assumed}
      harvest_lettuce: {value: 0.9, unit: share, source: assumed}
      harvest_solid_waste: {value: 0.1, unit: share, source: "derived: the rest"}
    flows:
      in:
        par: {value: 1, connections: [grow_lamp], weighted: [par_factor]}   # mol/h, assumed: all that a lamp gives
        co2:
          value: 0.0132                 # kg/h a kg of biomass, derived: 44/30 of the growth
          connections: [cabin]
          <<: &growing
            weighted: [biomass, par_factor, co2_factor]
            growth: {lifetime: {type: sigmoid, center: 0.9, steepness: -1}}   # share of a life, assumed: slows at day 27
        water: {<<: *growing, value: 0.0054, connections: [water_tank], requires: [co2]}   # kg/h a kg, derived: 18/30
        biomass: {value: 0, connections: [self]}
      out:
        o2: {<<: *growing, value: 0.0096, connections: [cabin], requires: [co2, water]}    # kg/h a kg, derived: 32/30
        biomass: {<<: *growing, value: 0.009, connections: [self], requires: [co2, water]} # kg/h a kg, assumed: 100-fold in a life
        lettuce: {value: 0, connections: [pantry]}
        solid_waste: {value: 0, connections: [waste_tank]}
