TAX_PERCENT = 20
shown = 0


def with_tax(cents):
    return cents + cents * TAX_PERCENT // 100


def show(cents):
    global shown
    shown += 1
    return f"${cents // 100}.{cents % 100:02d}"
