#include "graph.h"

#include <queue>

#include "../limits.h"

namespace graph {

int searches = 0;

Graph::Graph(int size) : edges(size) {}

void Graph::connect(int from, int to, int length) {
    edges[from].push_back({to, length});
    edges[to].push_back({from, length});
}

std::vector<int> Graph::distances(int start) const {
    searches++;
    std::vector<int> best(edges.size(), FAR);
    std::priority_queue<std::pair<int, int>> waiting;
    waiting.push({0, start});
    while (!waiting.empty()) {
        auto [negated, at] = waiting.top();
        waiting.pop();
        if (best[at] == FAR) {
            best[at] = -negated;
            for (const Edge& edge : edges[at]) {
                waiting.push({negated - edge.length, edge.to});
            }
        }
    }
    return best;
}

}  // namespace graph
