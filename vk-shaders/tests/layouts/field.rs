//! A layout as a flat list of scalars, and the comparison of Rust's with a shader's.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    U32,
    I32,
    F32,
    /// An integer or a buffer reference.
    U64,
}

impl Scalar {
    pub fn bytes(self) -> u32 {
        if self == Self::U64 { 8 } else { 4 }
    }

    /// Kernels declare sizes as `int`, to mix them with coordinates that can be negative.
    fn can_be_read_as(self, declared: Self) -> bool {
        self == declared || (self, declared) == (Self::U32, Self::I32)
    }
}

#[derive(Debug)]
pub struct Field {
    /// The way to the scalar, such as `limits.1.mantissa`. Vectors count as arrays.
    pub path: String,
    pub offset: u32,
    pub scalar: Scalar,
}

/// A piece of a field's path in Rust, and what the shader has in its place.
pub type Renaming = (&'static str, &'static str);

pub fn join(path: &str, step: impl ToString) -> String {
    let step = step.to_string();
    if path.is_empty() {
        step
    } else {
        format!("{path}.{step}")
    }
}

/// Where the last field ends.
pub fn end(fields: &[Field]) -> u32 {
    fields
        .last()
        .map_or(0, |last| last.offset + last.scalar.bytes())
}

/// Returns the first difference. Only a last field called `padding` may be unknown to the shader.
pub fn compare(rust: &[Field], shader: &[Field], renamings: &[Renaming]) -> Result<(), String> {
    for (ours, theirs) in rust.iter().zip(shader) {
        let agree = ours.offset == theirs.offset
            && ours.scalar.can_be_read_as(theirs.scalar)
            && shader_path(&ours.path, renamings) == theirs.path;
        if !agree {
            return Err(format!(
                "Rust has {} where the shader has {}",
                describe(ours),
                describe(theirs)
            ));
        }
    }
    if let Some(missing) = shader.get(rust.len()) {
        return Err(format!("Rust lacks {}", describe(missing)));
    }
    match &rust[shader.len()..] {
        [] => Ok(()),
        [last] if last.path == "padding" => Ok(()),
        [extra, ..] => Err(format!("the shader lacks {}", describe(extra))),
    }
}

fn describe(field: &Field) -> String {
    format!("{}: {:?} at {}", field.path, field.scalar, field.offset)
}

fn shader_path(path: &str, renamings: &[Renaming]) -> String {
    let renamed = renamings
        .iter()
        .fold(path.to_owned(), |path, (ours, theirs)| {
            path.replace(ours, theirs)
        });
    let mut words = renamed.split('_');
    let mut camel_case = String::from_iter(words.next());
    for word in words {
        let mut letters = word.chars();
        camel_case.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel_case.extend(letters);
    }
    camel_case
}
