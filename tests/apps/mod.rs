//! Applications, from `app.yaml` to a running service.
