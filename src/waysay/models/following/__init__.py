"""Our own follower, which chooses among links where the paper's navigators choose actions."""
