"""Going on from the output alone, after Kafka has lost records."""
