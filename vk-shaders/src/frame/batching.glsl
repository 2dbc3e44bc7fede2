// Each layer of a dispatch does the same work at other addresses. Mirrors batching.rs.

const int TASKS_PER_DISPATCH = 6;

struct Task {
    Address source;
    Address target;
};
