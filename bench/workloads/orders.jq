# Makes 40,000 orders, takes them through text and back, and sums them by customer.
[range(40000) | {id: ., customer: "c\(. * 31 % 997)", lines: [range(. % 4 + 1) | {price: (. + 3)}]}]
| tojson
| fromjson
| group_by(.customer)
| map({customer: .[0].customer, spent: (map(.lines[].price) | add)})
| max_by(.spent)
