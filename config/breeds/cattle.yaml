# Black beef cattle: large, heavy and slow to turn.
version: 1
species: cattle
flight_distance: 18
lightness: 0.35
variation: 0.3
copying: 0.6
bunching: 0.3
whim: 0.08
sight: 35
huddle: 6
grazing_space: 7
walk_speed: 1.3
run_speed: 3
turn_rate: 1.2
flightiness: 0.25
coat: [50, 48, 49]
face: [40, 38, 39]
