"""How a study was laid out: its sessions, conditions, groups and covariates."""
