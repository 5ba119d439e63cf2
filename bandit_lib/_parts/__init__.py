"""What several models share: counts, waits, labels, observed rewards, and regret against an LP."""
