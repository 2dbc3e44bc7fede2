// A Gaussian window, laid out to filter four neighbours at once: step k holds the weights that
// the k-th sample has in each of them. Beyond a window they are zero, which changes no sum.

layout(buffer_reference, scalar, buffer_reference_align = 16) readonly buffer Steps { vec4 at[]; };

// Mirrors `Window` in passes.rs.
struct Window {
    Steps steps;
    int radius;
    // How many outputs a workgroup's columns yield.
    int tileOutputs;
};
