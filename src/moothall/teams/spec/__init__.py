"""What a team is: its options, validated and compiled into a charter."""
