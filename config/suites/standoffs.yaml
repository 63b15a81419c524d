# Each baseline's best stand-off, as a share of the flock's reach, from `shepherd bench standoffs`.
sheep: {strombom: 0.15, fat: 0.3, li: 0.3, field: 0.15, flank: 0.3}
strombom: {strombom: 0.45, fat: 0.6, li: 0.3, field: 0.6, flank: 0.8}
jadhav: {strombom: 0.15, fat: 0.15, li: 0.3, field: 0.3, flank: 0.15}
boids: {strombom: 0.6, fat: 0.15, li: 0.6, field: 0.3, flank: 0.3}
wary: {strombom: 0.45, fat: 0.45, li: 0.6, field: 0.45, flank: 0.45}
heavy: {strombom: 0.15, fat: 0.6, li: 0.15, field: 0.15, flank: 0.45}
camp: {strombom: 0.15, fat: 0.15, li: 0.15, field: 0.15, flank: 0.3}
cliques: {strombom: 0.6, fat: 0.45, li: 0.3, field: 0.15, flank: 0.45}
stopgo: {strombom: 0.6, fat: 0.3, li: 0.15, field: 0.3, flank: 0.3}
zonal: {strombom: 0.3, fat: 0.3, li: 0.6, field: 0.15, flank: 0.45}
selfish: {strombom: 0.45, fat: 0.45, li: 0.3, field: 0.3, flank: 0.45}
leaders: {strombom: 0.45, fat: 0.6, li: 0.45, field: 0.45, flank: 0.45}
forces: {strombom: 0.15, fat: 0.15, li: 0.3, field: 0.15, flank: 0.3}
