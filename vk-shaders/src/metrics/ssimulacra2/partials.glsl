// The totals that measure.comp leaves in scratch for total.comp: a list for each norm of each channel.

const int INVOCATIONS = 256;
const int CHANNELS = 3;
const int NORMS = 2;
const int ERROR_MAPS = 3;

// Mirrors `Partials` in passes.rs.
struct Partials {
    uint scratchOffset;
    // In each list.
    uint count;
};

// A total for each error map, and padding.
layout(buffer_reference, buffer_reference_align = 16) buffer Partial { vec4 value; };

Partial partialAt(Job job, Partials partials, uint list, uint index) {
    return Partial(job.scratch + (partials.scratchOffset + 16 * (list * partials.count + index)));
}
