def digit_sum(n):
    """Adds up the decimal digits of n."""
    total = 0
    while n > 0:
        # Take the last digit off.
        total += n % 10
        n //= 10
    return total
