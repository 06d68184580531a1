from samesong.cli import main

main(prog_name="samesong")
