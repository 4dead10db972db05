/* Ordinary C++: streams, containers and an exception. */
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <vector>

int main()
{
    std::map<std::string, std::vector<std::string>> groups;

    for (int number = 0; number < 5000; number++) {
        std::ostringstream text;

        text << "the square of " << number << " is " << number * number;
        groups[std::to_string(number * number % 101)].push_back(text.str());
    }
    try {
        groups.at("none").clear();
    } catch (const std::out_of_range &) {
        std::cout << groups.size() << '\n';
    }
}
