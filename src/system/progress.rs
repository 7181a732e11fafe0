//! How a command says what it is doing. Only `cli` knows where that goes.

pub trait Progress: Sync {
    /// News of something slow, such as a wait or an install.
    fn status(&self, message: &str);
    /// Shown only with `-v`.
    fn detail(&self, message: &str);
    /// Starts a bar of `steps`, or a spinner if that is 0. It replaces any earlier one.
    fn begin(&self, activity: &str, steps: u64);
    /// Reports `steps` as done, and names what is running now.
    fn advance(&self, steps: u64, name: &str);
    fn end(&self);
}
