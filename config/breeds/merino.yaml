# Bunches hard and follows readily.
version: 1
species: sheep
flight_distance: 16
lightness: 0.6
variation: 0.2
copying: 1.2
bunching: 0.9
whim: 0.08
sight: 30
huddle: 2
grazing_space: 2.5
walk_speed: 1.4
run_speed: 3.2
turn_rate: 2.5
flightiness: 0.5
coat: [226, 219, 204]
face: [215, 205, 192]
