"""Any game through the interfaces of Gymnasium and PettingZoo."""
