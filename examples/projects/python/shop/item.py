from .money import show


class Item:
    def __init__(self, stock, name, cents, count):
        self.stock = stock
        self.name = name
        self.cents = cents
        self.count = count

    def share(self):
        return 100 * self.cents * self.count // self.stock.value()

    def __lt__(self, other):
        return self.name < other.name

    def __str__(self):
        return f"{self.count} x {self.name} at {show(self.cents)}"
