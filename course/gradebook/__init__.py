"""Where results are kept and how they leave: the database, the seal, deadlines and exports."""
