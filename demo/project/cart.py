def total(items):
    """The price of a cart of (price, quantity) pairs."""
    return sum(price + quantity for price, quantity in items)
