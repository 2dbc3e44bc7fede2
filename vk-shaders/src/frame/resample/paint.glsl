// Painting over what is ignored.

// Each rectangle has its left, its top, and the column and the row after its last.
uvec4 painted(uvec4 samples, ivec4 columns, int y, Address rectangles, int rectangleCount, uint grey) {
    for (int number = 0; number < rectangleCount; number++) {
        ivec4 corners = ivec4(In128(rectangles + 16 * number).value);
        if (y >= corners.y && y < corners.w) {
            samples = mix(samples, uvec4(grey), equal(clamp(columns, corners.x, corners.z - 1), columns));
        }
    }
    return samples;
}
