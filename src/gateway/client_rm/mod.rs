//! ApplicationClientProtocol: what `spark-submit`, `hadoop jar` and the `yarn` command call.

mod applications;
mod caller;
mod cluster;
mod dispatch;
mod past;
mod queues;
mod reports;
mod steer;
mod submit;

pub use caller::Caller;
pub use dispatch::answer;
