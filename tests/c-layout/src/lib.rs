//! Checks Rust's mirrors of C structures and constants against the real headers, by having `cc` compile assertions.

use std::io::Write;
use std::process::{Command, Stdio};

/// A C file of static assertions.
pub struct Checks {
    source: String,
    flags: Vec<String>,
}

/// Checks that a struct has the size of a C type, and that each field has the offset of a C member.
/// With `start of`, the struct mirrors only the type's first members. A field that is left out does not compile.
#[macro_export]
macro_rules! mirror {
    ($checks:expr, $rust:ident = start of $c:literal { $($field:ident: $member:literal),* $(,)? }) => {
        let _ = |$rust { $($field: _),* }: $rust| ();
        $($checks.equal(
            &format!("offsetof({}, {})", $c, $member),
            std::mem::offset_of!($rust, $field) as i64,
        );)*
    };
    ($checks:expr, $rust:ident = $c:literal { $($fields:tt)* }) => {
        $checks.equal(&format!("sizeof({})", $c), size_of::<$rust>() as i64);
        $crate::mirror!($checks, $rust = start of $c { $($fields)* });
    };
}

impl Checks {
    /// Includes `headers`, which pkg-config's `package` provides.
    pub fn new(package: &str, headers: &[&str]) -> Self {
        let includes = headers.iter().map(|name| format!("#include <{name}>\n"));
        Self {
            source: format!("#include <stddef.h>\n{}", String::from_iter(includes)),
            flags: pkg_config(package, "--cflags")
                .split_whitespace()
                .map(String::from)
                .collect(),
        }
    }

    /// Includes one of our own headers.
    pub fn of_file(path: &str) -> Self {
        Self {
            source: format!("#include <stddef.h>\n#include {path:?}\n"),
            flags: Vec::new(),
        }
    }

    /// Adds C code that later checks may refer to.
    pub fn declare(&mut self, code: &str) {
        self.source += code;
        self.source.push('\n');
    }

    /// Checks the value of a constant expression.
    pub fn equal(&mut self, expression: &str, value: impl Into<i64>) {
        let value = value.into();
        self.declare(&format!(
            "_Static_assert(({expression}) == {value}, \"Rust takes {expression} for {value}\");"
        ));
    }

    /// Panics with the compiler's words if a check fails.
    #[track_caller]
    pub fn compile(self) {
        let mut compiler = Command::new("cc")
            .args(["-fsyntax-only", "-xc", "-"])
            .args(self.flags)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("cc runs");
        let mut input = compiler.stdin.take().unwrap();
        input.write_all(self.source.as_bytes()).unwrap();
        drop(input);
        let output = compiler.wait_with_output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

/// What pkg-config prints for one option.
pub fn pkg_config(package: &str, option: &str) -> String {
    let output = Command::new("pkg-config")
        .args([option, package])
        .output()
        .expect("pkg-config runs");
    assert!(
        output.status.success(),
        "{package} has no headers here; scripts/test installs them"
    );
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(C)]
    struct Swapped {
        long: u64,
        short: u32,
    }

    #[test]
    #[should_panic(expected = "Rust takes offsetof(struct s, b) for 0")]
    fn a_misplaced_field_is_found() {
        let mut checks = Checks::new("glib-2.0", &[]);
        checks.declare("struct s { int a; long long b; };");
        mirror!(checks, Swapped = "struct s" { long: "b", short: "a" });
        checks.compile();
    }
}
