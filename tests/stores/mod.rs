//! Secret stores, and the commands that manage `.env`.
