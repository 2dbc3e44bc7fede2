// Each layer of a dispatch does the same work at other addresses. Mirrors errands.rs.

const int ERRANDS_PER_DISPATCH = 6;

struct Errand {
    Address source;
    Address target;
};
