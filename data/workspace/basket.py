"""Prices a shopping basket. All amounts are cents."""

SHIPPING = 499
FREE_SHIPPING_FROM = 5000


def subtotal(items):
    """The price of (unit price, quantity) pairs."""
    return sum(price * quantity for price, quantity in items)


def shipping(amount):
    """Shipping is free for an empty basket, and from FREE_SHIPPING_FROM on."""
    if amount == 0 or amount > FREE_SHIPPING_FROM:
        return 0
    return SHIPPING


def total(items):
    amount = subtotal(items)
    return amount + shipping(amount)
