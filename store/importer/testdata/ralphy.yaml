notes: Prices are in cents.
tasks:
  - title: Add the cart
    completed: true
  - title: Add totals, and round them
      half up
    parallel_group: 2
  - title: Add prices
    parallel_group: 1
    files: [price/price.go]
  - title: Add lines
    parallel_group: 1
    files: [cart/lines.go]
