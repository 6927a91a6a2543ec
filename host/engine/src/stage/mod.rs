//! One stage's turn. It sees no other stage, and reaches the world only through [`Services`].

mod ahead;
mod forward;
mod job;
mod outputs;
mod retry;
mod services;
mod state;
mod teardown;
mod turn;

pub use job::{Foresight, Home, Review, Shortcut, StageJob, StageResult, Task};
pub use services::{Identity, Opening, Services, Session, Stepped};
use turn::Turn;

pub fn run_stage(services: &impl Services, job: &StageJob) -> StageResult {
    let turn = Turn::new(services, job);
    match &job.task {
        Task::PlanAhead => turn.plan_ahead(),
        Task::SetUpAhead => turn.set_up_ahead(),
        Task::Forward(foresight) => turn.forward(foresight.as_ref()),
        Task::Backward { follows_destroyed } => turn.backward(*follows_destroyed),
    }
}
