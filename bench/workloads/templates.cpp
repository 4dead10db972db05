/* Input for the compiler: a few lines that instantiate most of <regex>. */
#include <iostream>
#include <map>
#include <regex>

int main() /* NOLINT(bugprone-exception-escape) */
{
    const std::regex pattern("a+b");
    std::map<std::string, int> matches;

    matches["aab"] = std::regex_match("aab", pattern);
    std::cout << matches["aab"];
}
