# The way from one field of Fields2Cover's two-field example to the other. The file is not shipped.
out_of: field1
into: field2
gates:
  - {at: {latitude: 41.46916, longitude: -90.135}, width: 6}
  - {at: {latitude: 41.46892, longitude: -90.135}, width: 6}
lanes:
  - width: 10
    line: [{latitude: 41.46916, longitude: -90.135}, {latitude: 41.46892, longitude: -90.135}]
