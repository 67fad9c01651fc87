#pragma once

// Further than any real distance.
const int FAR = 1000000000;

template <typename T>
T larger(T a, T b) {
    return a < b ? b : a;
}
