# A hill sheep: warier, looser and more its own animal.
version: 1
species: sheep
flight_distance: 20
lightness: 0.7
variation: 0.3
copying: 0.7
bunching: 0.35
whim: 0.2
sight: 15
huddle: 4
grazing_space: 5
walk_speed: 1.4
run_speed: 3.6
turn_rate: 3
flightiness: 0.7
coat: [232, 229, 220]
face: [32, 30, 30]
