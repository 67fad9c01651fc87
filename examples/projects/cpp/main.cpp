#include <iostream>

#include "graph/graph.h"
#include "limits.h"

static void show(const char* name, int distance) {
    std::cout << name << ": ";
    if (distance == FAR) {
        std::cout << "no way\n";
    } else {
        std::cout << distance << "\n";
    }
}

int main() {
    graph::Graph roads(4);
    roads.connect(0, 1, 7);
    roads.connect(0, 2);
    roads.connect(2, 1, 3);
    std::vector<int> distances = roads.distances(0);
    show("harbour", distances[1]);
    show("island", distances[3]);
    std::cout << graph::searches << " search, at most " << larger(distances[1], distances[2]) << "\n";
}
