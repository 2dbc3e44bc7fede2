//! Why a back end did not do what it was asked.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BackendError {
    /// The device or its driver failed, whatever it was asked for.
    #[error("{0}")]
    Device(String),
    /// The device works, but cannot take this frame or this plan.
    #[error("{0}")]
    Refused(String),
    /// The frame could only be copied by the host, for this reason, and the import policy forbids that.
    #[error("a host copy is forbidden, but {0}")]
    HostCopyForbidden(String),
}
