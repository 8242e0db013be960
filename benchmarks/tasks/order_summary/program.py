# EVOLVE-BLOCK-START
def summarize(orders):
    customers = []
    for customer, item, cents in orders:
        if customer not in customers:
            customers.append(customer)
    rows = []
    for customer in customers:
        total = sum(cents for name, item, cents in orders if name == customer)
        items = []
        for name, item, cents in orders:
            if name == customer and item not in items:
                items.append(item)
        rows.append((customer, total, len(items)))
    return rows
# EVOLVE-BLOCK-END
