#ifndef GRAPH_H
#define GRAPH_H

#include <vector>

namespace graph {

extern int searches;

struct Edge {
    int to, length;
};

class Graph {
public:
    explicit Graph(int size);

    // Both ways.
    void connect(int from, int to, int length = 1);
    std::vector<int> distances(int start) const;

private:
    std::vector<std::vector<Edge>> edges;
};

}  // namespace graph

#endif
