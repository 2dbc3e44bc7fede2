// The frame of a kernel that metrics/probe.rs runs. The includer defines `probe`.

layout(local_size_x = 64) in;

layout(push_constant, scalar) uniform Parameters {
    Address items;
    GainLimit probedLimit;
};

void main() {
    Address item = items + 16 * gl_GlobalInvocationID.x;
    Out128(item).value = uvec4(probe(ivec4(In128(item).value), probedLimit));
}
