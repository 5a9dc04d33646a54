"""What a case costs: the evaluator, its workers, and the shortcuts that the rules allow."""
