from shop.item import Item
from shop.money import with_tax


class OutOfStock(Exception):
    pass


class Stock:
    def __init__(self):
        self.items = {}

    def add(self, name, cents, count):
        self.items[name] = Item(self, name, cents, count)

    def sell(self, name):
        item = self.items[name]
        if item.count == 0:
            raise OutOfStock(f"no {name} left")
        item.count -= 1
        return with_tax(item.cents)

    def value(self):
        return sum(item.cents * item.count for item in self.items.values())
