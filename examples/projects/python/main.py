"""Prints what a small shop has in stock."""

from shop import money
from shop.stock import OutOfStock, Stock


def main():
    stock = Stock()
    stock.add("tea", 350, 4)
    stock.add("mug", 1200, 1)
    for name in ["tea", "mug", "mug"]:
        try:
            print(name, "sold for", money.show(stock.sell(name)))
        except OutOfStock as error:
            print(error)
    for item in sorted(stock.items.values()):
        print(item, f"({item.share()}% of the value)")
    print(money.shown, "amounts shown")


if __name__ == "__main__":
    main()
