"""What the output tells a new frontier, after Kafka has lost records."""
