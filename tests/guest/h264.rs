//! H.264 streams of I_PCM macroblocks: lossless, and all that the test driver can decode.

use vmafcompare_tests::picture::Picture;

const SIDE: usize = 16;
const I_PCM: usize = 25;

#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    fn fixed(&mut self, length: u32, value: usize) -> &mut Self {
        self.0
            .extend((0..length).rev().map(|bit| value >> bit & 1 == 1));
        self
    }

    fn golomb(&mut self, values: &[usize]) -> &mut Self {
        values.iter().fold(self, |bits, value| {
            bits.fixed(2 * (value + 1).ilog2() + 1, value + 1)
        })
    }

    fn align(&mut self) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(8), false);
        self
    }

    /// With its start code and escapes.
    fn unit(&mut self, header: u8) -> Vec<u8> {
        let mut unit = vec![0, 0, 0, 1, header];
        for bits in self.fixed(1, 1).align().0.chunks(8) {
            let byte = bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
            if byte <= 3 && unit.ends_with(&[0, 0]) {
                unit.push(3);
            }
            unit.push(byte);
        }
        unit
    }
}

/// The pictures are 8-bit 4:2:0 of an even size. They are coded `margin` pixels from the top and left, and cropped again.
pub fn encode(pictures: &[Picture], margin: usize) -> Vec<u8> {
    let geometry = pictures[0].geometry;
    let [columns, rows] =
        [geometry.width, geometry.height].map(|side| (margin + side).div_ceil(SIDE));
    let crop = [
        margin,
        columns * SIDE - margin - geometry.width,
        margin,
        rows * SIDE - margin - geometry.height,
    ];

    let mut sequence = Bits::default();
    // Constrained baseline at level 3; set 0; 4-bit frame numbers; output in coding order; one reference.
    sequence
        .fixed(24, 0x42_c0_1e)
        .golomb(&[0, 0, 2, 1])
        .fixed(1, 0)
        .golomb(&[columns - 1, rows - 1]);
    // Progressive and cropped, with no usability information.
    sequence
        .fixed(3, 0b111)
        .golomb(&crop.map(|pixels| pixels / 2))
        .fixed(1, 0);
    let mut parameters = Bits::default();
    // Every default, but slices may turn deblocking off.
    parameters
        .golomb(&[0, 0])
        .fixed(2, 0)
        .golomb(&[0, 0, 0])
        .fixed(3, 0)
        .golomb(&[0, 0, 0])
        .fixed(3, 0b100);

    let mut stream = [sequence.unit(0x67), parameters.unit(0x68)].concat();
    for (index, picture) in pictures.iter().enumerate() {
        let mut slice = Bits::default();
        // An intra slice of an IDR picture, without deblocking.
        slice
            .golomb(&[0, 7, 0])
            .fixed(4, 0)
            .golomb(&[index % 2])
            .fixed(2, 0)
            .golomb(&[0, 1]);
        for block in 0..rows * columns {
            slice.golomb(&[I_PCM]).align();
            for (plane, shift) in picture.planes.iter().zip([0, 1, 1]) {
                let side = SIDE >> shift;
                let margin = margin >> shift;
                for sample in 0..side * side {
                    let x = block % columns * side + sample % side;
                    let y = block / columns * side + sample / side;
                    slice.fixed(
                        8,
                        plane
                            .at(x.saturating_sub(margin), y.saturating_sub(margin))
                            .into(),
                    );
                }
            }
        }
        stream.extend(slice.unit(0x65));
    }
    stream
}
